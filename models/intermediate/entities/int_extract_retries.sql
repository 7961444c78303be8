{{ config(per='question_id', guess={'calls': 0.02, 'input_tokens': 450, 'output_tokens': 120}) }}

{{ ask_again(
    'extract',
    ref('int_extract_replies'),
    unusable='parse_entities(reply.content) is null'
) }}
