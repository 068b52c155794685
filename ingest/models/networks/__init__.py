"""What runs in torch. Import these modules only inside the function that needs them."""
