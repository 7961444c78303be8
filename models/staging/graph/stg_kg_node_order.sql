select
    node_index,
    node_order(node_index) as node_order
from {{ ref('stg_kg_nodes') }}
