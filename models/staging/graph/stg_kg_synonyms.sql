with

nodes as (select * from {{ ref('base_kg_nodes') }}),

synonyms as (

    select distinct * replace ({{ biolink_term('node_type') }} as node_type)
    from {{ source('graph', 'synonyms') }}
    where synonym is not null

),

node_labels as (

    select
        node_index,
        node_type,
        unnest(['#' || own_index, lower(node_name)]) as label
    from nodes

)

select distinct
    synonym,
    node_labels.node_index,
    coalesce(synonyms.node_name, synonyms.node_index) as named_node
from synonyms
left join node_labels
    on coalesce('#' || synonyms.node_index, lower(synonyms.node_name)) = node_labels.label
        and coalesce(lower(synonyms.node_type) = lower(node_labels.node_type), true)
