"""The page's views, as fragments of HTML. They change nothing: actions go to the JSON routes."""

from fastapi import APIRouter

from app.web.views import catalog, model, training

router = APIRouter(prefix="/ui", include_in_schema=False)
for views in (training, catalog, model):
    router.include_router(views.router)
