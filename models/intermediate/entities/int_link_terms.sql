{{ config(per='question_id') }}

with

mentions as (select * from {{ ref('int_mentions') }}),

matches as (select * from {{ ref('int_mention_matches') }}),

-- Without a mention on each side there will be no pair, and the call would be wasted.
two_sided as (

    select question_id from mentions
    group by question_id
    having count(distinct side) = 2

),

unlinked as (

    select distinct
        question_id,
        mentions.mention,
        mentions.mention_type,
        matches.candidates
    from mentions
    inner join two_sided using (question_id)
    inner join matches
        on mentions.mention = matches.mention
            and mentions.mention_type is not distinct from matches.mention_type
    where matches.node_index is null and len(matches.candidates) > 0

),

numbered as (

    select
        *,
        row_number() over (partition by question_id order by mention, mention_type) as position
    from unlinked

)

select
    * exclude (position),
    {{ '0' if var('link_in_one_call') else 'position' }} as part,
    {{ 'position' if var('link_in_one_call') else '1' }} as term_number
from numbered
