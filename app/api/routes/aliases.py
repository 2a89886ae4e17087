"""Routes that promote a model, or roll back to an earlier one."""

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool

from app.api.bodies import limited
from app.api.dependencies import ServiceOf
from app.api.openapi import describe_body, reference
from app.api.schemas import Alias, Aliases, AliasTarget, parse_json
from app.store.aliases import AliasHistory

router = APIRouter(prefix="/aliases", tags=["Aliases"])
MOST_BYTES = 4096


@router.get("")
def list_aliases(service: ServiceOf) -> Aliases:
    """An alias works wherever a model's id does. `default` answers when no model is named."""
    named = service.registry.refresh().aliases
    return Aliases(aliases=[Alias(name=name, model_id=named[name]) for name in named])


@router.put("/{name}", openapi_extra=describe_body(reference("AliasTarget")))
async def set_alias(name: str, request: Request, service: ServiceOf) -> Alias:
    """Point the alias at a model."""
    target = parse_json(AliasTarget, await limited(request, MOST_BYTES).body())
    model_id = await run_in_threadpool(service.promote, name, target.model_id)
    return Alias(name=name, model_id=model_id)


@router.get("/{name}/history")
def read_alias_history(name: str, service: ServiceOf) -> AliasHistory:
    """Each model that the alias has pointed at, and since when."""
    return service.alias_history(name)


@router.post("/{name}/rollback")
def roll_back_alias(name: str, service: ServiceOf) -> Alias:
    """Point the alias at the model that it had before. Each call goes one further back."""
    return Alias(name=name, model_id=service.roll_back(name))


@router.delete("/{name}", status_code=204)
def delete_alias(name: str, service: ServiceOf) -> None:
    """Remove the alias. Its model stays."""
    service.delete_alias(name)
