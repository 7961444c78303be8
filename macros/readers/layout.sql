{# Fields by their meaning. `layout` maps each field of columns.yml to the file's columns for it. #}

{% macro found(name, place=1) -%}
    fields[layout[{{ name | literal }}][{{ place }}]]
{%- endmacro %}

{% macro all_found(name) -%}
    list_transform(layout[{{ name | literal }}], lambda each: fields[each])
{%- endmacro %}

{# As JSON, the options that have a column each; else the cell that lists them. #}
{% macro listed_options() -%}
    if(
        map_contains(layout, 'option_columns'),
        to_json(map(layout['option_columns'], {{ all_found('option_columns') }}))::varchar,
        {{ found('options') }}
    )
{%- endmacro %}

{# A cell as text, even if it is a list of sentences or an object. Few rows reach the UDF. #}
{% macro as_text(cell) -%}
    if({{ cell }} ^@ '[' or {{ cell }} ^@ '{', joined_text({{ cell }}), {{ cell }})
{%- endmacro %}

{# The text of a list that has only one. #}
{% macro only_item(cell) -%}
    if({{ cell }} ^@ '["' and try(json_array_length({{ cell }})) = 1, {{ cell }} ->> 0, {{ cell }})
{%- endmacro %}

{# What a reader gives besides the options. #}
{% macro usual_fields(question=none, answer_key=none) -%}
    {{ found('id') }} as id_in_dataset,
    {{ question or as_text(found('question')) }} as question,
    {{ as_text(found('context')) }} as context,
    {{ answer_key or found('answer_letter') }} as answer_key,
    {{ found('answer_letter', 2) }} as second_answer_key,
    {{ only_item(found('answer')) }} as answer,
    list_transform(layout['answer'][2:], lambda each: fields[each]) as other_answers,
    {{ found('explanation') }} as answer_explanation,
    {{ found('subject') }} as subject,
    {{ found('reasoning') }} as source_reasoning,
    if({{ found('image') }} not in ('', '[]'), 'the question needs an image', null) as problem
{%- endmacro %}
