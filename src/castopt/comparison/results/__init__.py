"""What a comparison and a diagnosis find, and how that reads at a terminal and in reports."""
