"""What the models predict. Written apart from the engines, so that it can judge them."""
