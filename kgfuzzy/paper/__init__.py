"""The paper: its data, its published figures, and the runs that reproduce them."""
