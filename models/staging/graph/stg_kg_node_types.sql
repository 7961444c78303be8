with

commonest_types as (

    select node_type
    from {{ ref('stg_kg_nodes') }}
    group by node_type
    order by count(*) desc, node_type asc
    limit 30

)

select as_before_edits('node_types', string_agg(node_type, ', ' order by node_type)) as node_types
from commonest_types
