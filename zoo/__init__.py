"""Small world models of well-known designs, trained on wmladder's data from pixels and actions alone."""
