"""PCA of rows that are too wide to be made dense. Centring and scaling stay in the algebra."""
