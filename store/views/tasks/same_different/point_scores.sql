SELECT * FROM ($mean_of_orders) WHERE task = 'same_different'
