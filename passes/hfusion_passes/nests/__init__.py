"""Loop nests as values: what every step reads loops into, reasons about and writes back."""
