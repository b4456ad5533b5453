__import__("runpy").run_path(f"{__import__('sys').path[0]}/../../scripts/engine/gui.py", run_name="__main__")
