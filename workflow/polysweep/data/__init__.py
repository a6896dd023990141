"""Where rows come from: generators and readers."""
