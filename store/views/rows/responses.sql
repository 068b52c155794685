/*
about = "The responses of listeners who are not excluded, each with its trial. A sort's groups are in `placements`."
node = "Response"
links.placements = { view = "placements", on = { response_id = "response_id" }, many = true }
like = "all_responses"
*/
SELECT * FROM all_responses WHERE NOT excluded
