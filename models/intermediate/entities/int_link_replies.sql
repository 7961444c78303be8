{{ config(per='question_id', guess={'calls': 0.9, 'input_tokens': 900, 'output_tokens': 40}) }}

with

terms as (select * from {{ ref('int_link_terms') }}),

nodes as (select * from {{ ref('stg_kg_nodes') }}),

questions as (select * from {{ ref('stg_question_contents') }}),

entries as (

    select
        mention,
        mention_type,
        unnest(candidates) as node_index,
        generate_subscripts(candidates, 1) as position
    from (select distinct mention, mention_type, candidates from terms)

),

menus as (

    select
        mention,
        mention_type,
        '0. None of these' || chr(10) || string_agg(
            format('{}. {} ({})', position, {{ shown_name('node_name') }}, node_type), chr(10)
            order by position
        ) as menu
    from entries
    inner join nodes using (node_index)
    group by mention, mention_type

),

term_lists as (

    select
        question_id,
        part,
        list(len(candidates) order by term_number) as offered,
        string_agg(
            concat_ws(chr(10), format('Term {} is "{}"', term_number, terms.mention), menu),
            chr(10)
            order by term_number
        ) as term_list
    from terms
    inner join menus
        on terms.mention = menus.mention
            and terms.mention_type is not distinct from menus.mention_type
    group by question_id, part

),

requests as (

    select
        question_id,
        part,
        offered,
        {{ prompt(
            'link', question='question', answer=answer_with_explanation(), terms='term_list'
        ) }} as prompt
    from term_lists
    inner join questions using (question_id)

)

select
    *,
    {{ ask('link') }} as reply
from requests
