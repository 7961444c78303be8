models:
  - name: base_kg_nodes
    description: One row per node of the graph's files, with the key that its edges use.
    columns:
      - name: node_key
        description: The file's index or id for the node, or else its type and name.
        data_tests: [unique, not_null]
      - name: own_index
        description: The file's index for the node, if it gives one.
      - name: node_name
        data_tests: [not_null]
      - name: node_type
        data_tests: [not_null]
    data_tests:
      - name: the_graph_has_nodes
        query: select 'no rows' from {{ ref('base_kg_nodes') }} having count(*) = 0

  - name: stg_kg_nodes
    description: One row per node. Names collide, so node_index is the key.
    columns:
      - name: node_index
        description: The node's key.
        data_tests: [unique, not_null]
      - name: degree
        description: The number of distinct neighbours.

  - name: stg_kg_node_order
    description: One row per node, with its place in an order that editing the graph leaves alone.
    columns:
      - name: node_order
        description: Breaks ties between nodes and between paths.
        data_tests: [unique]

  - name: stg_kg_node_types
    description: >
      One row: the types that the extract prompt lists, which are those that the graph had before
      any edit.

  - name: stg_kg_edges
    description: >
      One row per edge and relation, in the directions that the file has. PrimeKG has both.
      Search walks every edge either way.
    columns:
      - name: relation
        data_tests: [not_null]
      - name: is_negative
        description: The relation says that something is not so, as contraindication does.

  - name: stg_kg_synonyms
    description: One row per synonym in the table at graph.synonyms, and node that it names.
    columns:
      - name: node_index
        description: NULL if the graph has no such node; the synonym is then not used.
        data_tests:
          - not_null: {severity: warn}

  - name: stg_kg_embeddings
    description: >
      One row: the model that embedded the node names. The vectors are in the cache folder.
      Building this first finds a wrong model name before any call is paid for.
