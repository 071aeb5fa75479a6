"""The judge: one probability for any triple, from named features. It words nothing and reads no store."""
