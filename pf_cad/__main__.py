from pf_cad.cli import main

if __name__ == "__main__":
    main(prog_name="pfcad")
