"""Read English text and Markdown: terms, sentences, times, speakers, layout. It uses no database."""
