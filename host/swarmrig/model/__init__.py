"""The modelled world, which engines, theory and analyses all take from here."""
