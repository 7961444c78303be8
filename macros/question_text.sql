{# How prompts and exports show a row of stg_questions. #}

{% macro question_with_options() -%}
    concat_ws(
        chr(10) || chr(10),
        context,
        question,
        array_to_string(
            nullif([
                '(' || {{ option_letter('position') }} || ') ' || choice
                for choice, position in options
            ], []),
            chr(10)
        )
    )
{%- endmacro %}

{# "Yes" names no entity, so the source's explanation counts as part of the answer. #}
{% macro answer_with_explanation() -%}
    concat_ws(
        chr(10),
        left(answer, {{ var('max_answer_characters') }}),
        left(nullif(answer_explanation, answer), {{ var('max_answer_characters') }})
    )
{%- endmacro %}

{% macro answer_format() -%}
    if(
        len(options) > 0,
        'End with the line "Answer: (X)", where X is the letter of one option.',
        'End with a line that begins "Answer:" and states it briefly.'
    )
{%- endmacro %}

{# A node's name without PrimeKG's suffix, and of bounded length. #}
{% macro shown_name(name) -%}
    left(replace({{ name }}, ' (disease)', ''), 200)
{%- endmacro %}

{# Lower-case words without plural endings, between spaces, so that `contains` finds whole words. #}
{% macro singular_words(text) -%}
    ' ' || trim(regexp_replace(
        replace(lower({{ text }}), '(disease)', '') || ' ', '(''s|s)?[^\pL\pN]+', ' ', 'g'
    )) || ' '
{%- endmacro %}

{#
    What a `reply` answers: a letter, or for an open question its last statement. One that was cut
    off answers nothing: where the chat template opens the thinking, no mark shows that it still is.
#}
{% macro stated_answer() -%}
    case
        when reply.status <> 'ok' then null
        when len(options) > 0 then parse_answer(reply.content, options).letter
        else coalesce(split_conclusion(reply.content).conclusion, nullif(reply.content, ''))
    end
{%- endmacro %}
