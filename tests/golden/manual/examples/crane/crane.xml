<mujoco model="crane">
  <option timestep="0.005"/>
  <visual>
    <quality shadowsize="512"/>
  </visual>
  <asset>
    <mesh name="bob" file="bob.obj" scale="0.09 0.09 0.09"/>
  </asset>
  <worldbody>
    <light pos="0 -2 2" dir="0 1 -1"/>
    <camera name="front" pos="0 -2 0.6" xyaxes="1 0 0 0 0 1"/>
    <geom type="plane" size="2 2 0.1" rgba="0.7 0.7 0.7 1"/>
    <body name="trolley" pos="0 0 1">
      <joint name="rail" type="slide" axis="1 0 0" range="-0.5 0.5" damping="6"/>
      <geom type="box" size="0.08 0.05 0.04" mass="1" rgba="0.1 0.3 0.9 1"/>
      <body name="load">
        <joint name="swing" axis="0 1 0" range="-70 70" damping="0.002"/>
        <geom type="capsule" fromto="0 0 0 0 0 -0.5" size="0.01" mass="0.01"/>
        <geom type="mesh" mesh="bob" pos="0 0 -0.55" mass="0.3" rgba="0.9 0.2 0.1 1"/>
      </body>
    </body>
  </worldbody>
  <actuator>
    <motor joint="rail" gear="4" ctrlrange="-1 1"/>
  </actuator>
</mujoco>
