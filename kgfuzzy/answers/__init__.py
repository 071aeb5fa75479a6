"""Answers: metrics, predictions, suggestions and findings, from a trained model."""
