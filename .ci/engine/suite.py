__import__("runpy").run_path(f"{__import__('sys').path[0]}/../../scripts/engine/suite.py", run_name="__main__")
