"""Plain sentences: the language of a policy that declares nothing."""
