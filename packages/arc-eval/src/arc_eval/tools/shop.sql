-- A small invented shop. Every run starts from these rows.
CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT NOT NULL, city TEXT NOT NULL);
CREATE TABLE products (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL, price REAL NOT NULL, stock INTEGER NOT NULL
);
CREATE TABLE orders (
    id INTEGER PRIMARY KEY,
    customer_id INTEGER NOT NULL,
    product_id INTEGER NOT NULL,
    quantity INTEGER NOT NULL,
    status TEXT NOT NULL DEFAULT 'open'
);
INSERT INTO customers VALUES
    (1, 'Ada', 'London'), (2, 'Bo', 'Berlin'), (3, 'Chidi', 'London'),
    (4, 'Dana', 'Lisbon'), (5, 'Emre', 'London'), (6, 'Fumi', 'Tokyo');
INSERT INTO products VALUES
    (1, 'lamp', 34.5, 17), (2, 'desk', 249.0, 4), (3, 'chair', 89.9, 23), (4, 'kettle', 27.25, 41);
INSERT INTO orders VALUES
    (101, 1, 1, 2, 'shipped'), (102, 1, 2, 1, 'open'), (103, 2, 3, 4, 'shipped'),
    (104, 3, 4, 1, 'open'), (105, 4, 1, 3, 'open'), (106, 6, 3, 2, 'shipped'),
    (107, 5, 4, 5, 'open');
