{# What readers are made of. `fields` maps each column of a row to its text. #}

{# The first of these columns that the file has, else NULL. #}
{% macro field() -%}
    case
        {%- for name in varargs %}
        when {{ has_field(name) }} then fields[{{ name | literal }}]
        {%- endfor %}
    end
{%- endmacro %}

{# The same, but a file that has none of them stops the build. #}
{% macro required_field() -%}
    case
        when {{ has_field(*varargs) }} then {{ field(*varargs) }}
        else error(
            file || {{ (" has no column '" ~ varargs[0] ~ "'. It has: ") | literal }}
            || array_to_string(map_keys(fields)[:30], ', ')
            || '. Check the source''s `format`, or name the column in `columns`.'
        )
    end
{%- endmacro %}

{% macro has_field() -%}
    (
        {%- for name in varargs -%}
        map_contains(fields, {{ name | literal }}){{ ' or ' if not loop.last }}
        {%- endfor -%}
    )
{%- endmacro %}
