{# One source's rows, with the columns that the macro `read_<format>` makes of their fields. #}
{% macro source_rows(name, settings) %}
    {% set formats = [] %}
    {% for each in macro_names() | sort if each.startswith('read_') %}
        {% do formats.append(each.removeprefix('read_')) %}
    {% endfor %}
    {% if settings.format not in formats %}
        {% do fail(
            "source '" ~ name ~ "': there is no format '" ~ settings.format ~ "'. Choose from: "
            ~ formats | join(', ') ~ '; or write the macro read_' ~ settings.format ~ '.'
        ) %}
    {% endif %}
    with file_rows as not materialized (select * from {{ source('questions', name) }})

    select
        {{ name | literal }} as source,
        {{ settings.format | literal }} as format,
        file,
        row_number,
        source_row,
        is_selected,
        read_problem,
        columns_read,
        {{ settings.answer_base | literal }} as declared_base,
        {{ macro('read_' ~ settings.format)(settings) }}
    from file_rows
{% endmacro %}

{# A setting of the source that a row belongs to. #}
{% macro source_setting(setting, source_column) -%}
    map(
        {{ target.sources.keys() | list | literal }}::varchar[],
        {{ target.sources.values() | map(attribute=setting) | list | literal }}
    )[{{ source_column }}]
{%- endmacro %}
