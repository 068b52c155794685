/*
about = "Where listeners who are not excluded placed each recording of a sort."
node = "Placement"
like = "all_placements"
*/
SELECT * FROM all_placements WHERE NOT excluded
