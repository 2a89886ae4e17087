"""What one would write in an afternoon: FastAPI routes that call scikit-learn."""

import numpy as np
import pandas as pd
from fastapi import FastAPI, Response
from pydantic import create_model
from sklearn.linear_model import LinearRegression

NAMES = [f"x{at}" for at in range(15)]
Row = create_model("Row", **dict.fromkeys(NAMES, (float, ...)))
Batch = create_model("Batch", rows=(list[Row], ...))
Answers = create_model("Answers", predictions=(list[float], ...))

x = np.random.default_rng(0).normal(size=(100, 15))
one, many = LinearRegression().fit(x[:, :1], x[:, 1]), LinearRegression().fit(x, x.sum(axis=1))
app = FastAPI()


@app.get("/predict")
async def predict(x0: float) -> dict[str, float]:
    return {"prediction": float(one.predict(np.array([[x0]]))[0])}


@app.post("/predict")
def predict_batch(batch: Batch) -> Response:
    table = pd.DataFrame([row.__dict__ for row in batch.rows])
    answers = Answers(predictions=many.predict(table.to_numpy()).tolist())
    return Response(answers.model_dump_json(), media_type="application/json")
