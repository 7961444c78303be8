{# The readers of published datasets. columns.yml says which column holds which field. #}

{% macro read_medqa(source) %}
    {{ usual_fields() }},
    read_options({{ listed_options() }}) as listing
{% endmacro %}

{# `cop` counts from 1 in the original files and from 0 on the Hub. No answer is -1. #}
{% macro read_medmcqa(source) %}
    {{ usual_fields() }},
    [
        {{ required_field('opa') }}, {{ required_field('opb') }},
        {{ required_field('opc') }}, {{ required_field('opd') }}, {{ field('ope') }}
    ] as options,
    true as is_zero_an_answer
{% endmacro %}

{% macro read_medbullets(source) %}
    {{ read_medqa(source) }}
{% endmacro %}

{% macro read_medxpertqa(source) %}
    {{ usual_fields(question="split_part(" ~ found('question') ~ ", 'Answer Choices:', 1)") }},
    read_options({{ listed_options() }}) as listing
{% endmacro %}

{# A number is an index of the list. Beside a column for each option, it may count from 1. #}
{% macro read_mmlu(source) %}
    {{ read_medqa(source) }},
    if(map_contains(layout, 'option_columns'), null, 0) as answer_base,
    true as is_zero_an_answer
{% endmacro %}

{% macro read_mmlu_pro(source) %}
    {{ read_mmlu(source) }}
{% endmacro %}

{% macro read_huatuo(source) %}
    {{ usual_fields() }},
    []::varchar[] as options,
    true as may_be_open
{% endmacro %}

{% macro read_hle(source) %}
    {% set answer_type = 'lower(trim(' ~ required_field('answer_type') ~ '))' %}
    {% set has_options = answer_type ~ " = 'multiplechoice'" %}
    {{ usual_fields(answer_key='if(' ~ has_options ~ ', ' ~ found('answer') ~ ', null)') }},
    if({{ has_options }}, split_question({{ found('question') }}, null), null) as listing,
    []::varchar[] as options,
    {{ answer_type }} = 'exactmatch' as may_be_open
{% endmacro %}

{# The unlabelled files have no decision: their questions are open, answered by the conclusion. #}
{% macro read_pubmedqa(source) %}
    {% set is_labelled = has_field('final_decision') %}
    {% set abstract = found('context') %}
    {{ found('id') }} as id_in_dataset,
    {{ found('question') }} as question,
    coalesce(
        array_to_string(list_transform(
            try(coalesce(({{ abstract }}) -> 'contexts', ({{ abstract }})::json)::varchar[]),
            lambda paragraph: trim(paragraph)
        ), chr(10)),
        {{ required_field('context', 'contexts') }}
    ) as context,
    if({{ is_labelled }}, ['yes', 'no', 'maybe'], []) as options,
    not {{ is_labelled }} as may_be_open,
    {{ found('answer') }} as answer,
    if({{ is_labelled }}, {{ found('explanation') }}, null) as answer_explanation
{% endmacro %}
