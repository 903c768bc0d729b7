"""Write the lab's report: what it says of each experiment, and its layout as a PDF and as text."""
