"""What people and other tools get: sentences, rows, the HTML report and exports. It scores nothing."""
