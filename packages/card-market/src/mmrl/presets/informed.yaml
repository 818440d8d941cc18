# Half the time the maker has seen the next hidden card, and does not say so.
version: 1
informed: 0.5
