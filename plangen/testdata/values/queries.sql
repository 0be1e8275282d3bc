CREATE TABLE sales (price DECIMAL(12,2), large DECIMAL(30,4) NOT NULL, amount DECFLOAT(16), units INT NOT NULL,
  day DATE, paid TIMESTAMP NOT NULL, seen TIMESTAMP_NTZ(9));

-- Each count is of the rows in which a kernel differs from SQL's own arithmetic.
-- name: Differences
SELECT count(*) AS total,
  count_if(fee(price, :rate) IS DISTINCT FROM round(price * 0.0275, 2)) AS narrow,
  count_if(fee(large, 0.5) IS DISTINCT FROM round(large * 0.5, 2)) AS wide,
  count_if(product(price, units) IS DISTINCT FROM price * units) AS whole,
  count_if(fee64(amount, 0.0275) IS DISTINCT FROM round(amount * CAST(0.0275 AS DECFLOAT(16)), 2)) AS bid64,
  count_if(fee128(price, amount) IS DISTINCT FROM round(price * amount, 2)) AS bid128,
  count_if(due(day, units) IS DISTINCT FROM date_add(day, units)) AS dates,
  count_if(dayOf(seen) IS DISTINCT FROM CAST(seen AS DATE)) AS days,
  count_if(later(seen, day) IS DISTINCT FROM if(seen < day, day, if(day IS NULL, NULL, seen))) AS readings,
  count_if(later(paid, seen) IS DISTINCT FROM if(paid > seen, paid, seen)) AS instants
FROM sales;

-- name: Epoch
SELECT stamp(0, 0) AS epoch;

CREATE TABLE lines (n BIGINT NOT NULL, small INT NOT NULL, price DECIMAL(15,2));

-- name: Products
SELECT sum(n * n - small * 3) AS squares, sum(price * (1 - price) * small) AS amount FROM lines WHERE n * small <> :unwanted;
