"""Simple predictors to set a model beside."""
