-- Aggregates attribute rows into one map.
CREATE MACRO attribute_map(name, value) AS map(list(name ORDER BY name), list(value ORDER BY name));
