{{ config(enabled=target.graph is not none) }}

with

listed as (select * from {{ source('graph', 'nodes') }}),

-- `Disease` and `disease` are one type, spelled as most of its nodes have it.
types as (

    select
        node_type,
        first(node_type) over (
            partition by lower(node_type) order by count(*) desc, node_type desc
        ) as usual_type
    from listed
    group by node_type

),

respelled as (

    select
        node_key as listed_key,
        if(own_index is null, usual_type || node_key[length(node_type) + 1:], node_key)
            as usual_key,
        own_index,
        node_name,
        usual_type
    from listed
    left join types using (node_type)

),

nodes as (

    select
        min(usual_key) as node_key,
        list(distinct listed_key order by listed_key) as listed_keys,
        own_index,
        min(node_name) as node_name,
        usual_type
    from respelled
    group by nfc_normalize(replace(usual_key, chr(160), ' ')), own_index, usual_type

)

-- The file's own numbers are kept. Without them, nodes are numbered in the order of their keys.
select
    node_key,
    listed_keys,
    own_index,
    case
        when
            bool_and(regexp_full_match(coalesce(own_index, ''), '0|[1-9]\d{0,8}')) over ()
            then try_cast(own_index as integer)
        else (dense_rank() over (order by node_key))::integer - 1
    end as node_index,
    node_name,
    {{ biolink_term('usual_type') }} as node_type
from nodes
