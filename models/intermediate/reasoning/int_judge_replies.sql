{{ config(
    per='question_id', needs_llm=false, guess={'calls': 0.2, 'input_tokens': 500, 'output_tokens': 40}
) }}

{% set candidates %}
    select question_id, reading, candidate
    from {{ ref('int_verifier_answers') }}
    where failure is null
    {% if var('check_conclusion') %}
        union all
        select question_id, 'conclusion', conclusion
        from {{ ref('int_chains') }}
        where failure is null
    {% endif %}
{% endset %}

{{ judge(candidates) }}
