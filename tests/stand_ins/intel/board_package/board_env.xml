<board_env version="19.2" name="stand_in"/>
