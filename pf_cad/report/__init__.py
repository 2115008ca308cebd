"""The QA report: one JSON document, and pages that are made from such documents alone."""
