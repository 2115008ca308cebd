"""Examples with known answers: floor plans, survey noise, fragments, renders and tiles."""
