"""The checks that plugin authors run on their own stages."""
