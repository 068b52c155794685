SELECT * FROM ($mean_of_orders) WHERE task = 'sort'
