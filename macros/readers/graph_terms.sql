{# The term of `biolink:has_phenotype`, or of the first of several. Other text stays as it is. #}
{% macro biolink_term(text) -%}
    regexp_replace({{ text }}, '^(not )?\W*biolink:(\w+).*', '\1\2')
{%- endmacro %}

{# The verb that one of Hetionet's abbreviations stands for. Other text stays as it is. #}
{% macro hetionet_verb(text) -%}
    {%- set verbs = {
        'associates': ['DaG'],
        'binds': ['CbG'],
        'causes': ['CcSE'],
        'covaries': ['GcG'],
        'downregulates': ['AdG', 'CdG', 'DdG'],
        'expresses': ['AeG'],
        'includes': ['PCiC'],
        'interacts': ['GiG'],
        'localizes': ['DlA'],
        'palliates': ['CpD'],
        'participates': ['GpBP', 'GpCC', 'GpMF', 'GpPW'],
        'presents': ['DpS'],
        'regulates': ['Gr>G'],
        'resembles': ['CrC', 'DrD'],
        'treats': ['CtD'],
        'upregulates': ['AuG', 'CuG', 'DuG'],
    } -%}
    case
        {%- for verb, codes in verbs.items() %}
        when {{ text }} in {{ codes | literal }} then {{ verb | literal }}
        {%- endfor %}
        else {{ text }}
    end
{%- endmacro %}
