"""A lean FastAPI route that calls the LightGBM model in the working folder."""

import lightgbm
from fastapi import FastAPI, Request

booster = lightgbm.Booster(model_file="booster.txt")
app = FastAPI()


@app.get("/predict")
async def predict(request: Request) -> dict[str, float]:
    values = [float(value) for value in request.query_params.values()]
    return {"prediction": float(booster.predict([values], num_threads=1)[0])}
