{{ config(per='question_id') }}

with

mentions as (select * from {{ ref('int_mentions') }}),

matches as (select * from {{ ref('int_mention_matches') }}),

terms as (select * from {{ ref('int_link_terms') }}),

nodes as (select * from {{ ref('stg_kg_nodes') }}),

replies as ({{ last_replies(ref('int_link_replies'), ref('int_link_retries')) }}),

parsed as materialized (select *, parse_choices(reply.content, offered) as choices from replies),

picks as (

    select
        question_id,
        mention,
        mention_type,
        {{ reply_failure('choices is null') }} as failure,
        if(failure is null, null, {{ reply_excerpt() }}) as detail,
        if(failure is null, candidates[choices[term_number]], null) as node_index
    from terms
    inner join parsed using (question_id, part)

)

select
    mentions.question_id,
    mentions.side,
    mentions.mention,
    mentions.mention_type,
    nodes.node_index,
    nodes.node_name,
    nodes.node_type,
    if(picks.node_index is null, matches.method, 'llm') as method,
    picks.failure,
    picks.detail
from mentions
left join matches
    on mentions.mention = matches.mention
        and mentions.mention_type is not distinct from matches.mention_type
left join picks
    on mentions.question_id = picks.question_id
        and mentions.mention = picks.mention
        and mentions.mention_type is not distinct from picks.mention_type
left join nodes on coalesce(matches.node_index, picks.node_index) = nodes.node_index
