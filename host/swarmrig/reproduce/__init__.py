"""The results of the two sources, predicted against measured."""
