"""Reports: a job as JSON, the HTML pages made from that alone, and what `inspect` shows."""
