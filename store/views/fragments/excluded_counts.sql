-- A row for each group that holds only its count of excluded responses, to be united with others by name.
SELECT $keys, count(*) FILTER (excluded) AS excluded FROM decisions GROUP BY $keys
